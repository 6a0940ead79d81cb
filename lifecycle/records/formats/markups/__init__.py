"""The block structure of each markup, and how it spells headings, links and code."""
