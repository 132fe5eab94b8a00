"""From text to lines, paragraphs, sentences or sections."""
