"""The files: finding, reading, numbering and changing them in locked, atomic transactions."""
