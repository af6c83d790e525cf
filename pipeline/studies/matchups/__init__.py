"""Each side against each."""
