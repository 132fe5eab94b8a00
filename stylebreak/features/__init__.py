"""From segments to the arrays that a network reads. No torch here."""
