"""What commands print beside their results."""
