"""Running clips of many lengths in few compiled shapes."""
