"""The HTML report: tables, plots and the page."""
