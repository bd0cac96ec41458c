"""One thin module a command, each with `main(arguments)`."""
