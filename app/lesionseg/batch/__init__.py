"""Folder runs that can be killed, resumed and split over machines."""
