"""One module for each source. All of them produce the same cleaned tables."""
