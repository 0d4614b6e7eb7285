"""From a researcher's files to the parts of a study."""
