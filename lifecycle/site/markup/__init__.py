"""From the text of a record, in any markup, to HTML that is safe to publish."""
