"""Arrays, colour spaces, resizing, rings and borders. Nothing here knows of lesions."""
