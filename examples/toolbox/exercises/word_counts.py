def word_counts(text):
    """Return a dict from each word of the text, in lower case, to how often it occurs.

    Words are separated by white space. Strip the marks .,!? from both ends of
    each, and leave out any that is then empty. Do not use `collections`.
    """
    raise NotImplementedError
