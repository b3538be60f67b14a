"""The frozen records and errors that the other packages pass between them."""
