"""Worked examples: Markdown documents whose own code makes their tables and figures."""
