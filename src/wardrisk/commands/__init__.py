"""One thin module for each command, each with `main(arguments)`."""
