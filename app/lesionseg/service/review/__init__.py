"""What the web page asks of the service, so that it repeats none of its rules."""

from lesionseg.service.review.routes import router

__all__ = ["router"]
