"""Values as text, spelled as some other text spelled them."""
