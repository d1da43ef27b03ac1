from .picture import write_picture as write_picture
