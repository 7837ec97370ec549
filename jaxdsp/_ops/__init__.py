"""The operations that bodies are made of, one to a folder. docs/architecture.md has the layout."""
