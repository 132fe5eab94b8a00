"""PAN's directories, labelled documents and texts by author."""
