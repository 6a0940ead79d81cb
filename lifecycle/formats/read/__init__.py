"""From a page to the record that it holds."""
