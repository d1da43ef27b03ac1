"""From the notes of a part to curves of pitch and loudness, as a player would shape them."""
