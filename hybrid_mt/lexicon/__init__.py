"""Word translations from monolingual text."""
