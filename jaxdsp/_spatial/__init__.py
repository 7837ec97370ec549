"""Signals from several microphones."""
