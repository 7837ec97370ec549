"""Running recursive filters over signals."""
