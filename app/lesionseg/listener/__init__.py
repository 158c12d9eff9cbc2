"""The DICOM way in: photos arrive by C-STORE, and their results are stored in one archive."""
