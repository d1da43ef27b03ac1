"""The browser app. Only this package imports Gradio; `server.serving` starts it."""
