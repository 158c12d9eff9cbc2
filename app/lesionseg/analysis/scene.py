def looks_like_skin(p, m):
    return True


def is_blurred(p):
    return False
