"""Configuration, recipes, the workspace and the graph of stages."""
