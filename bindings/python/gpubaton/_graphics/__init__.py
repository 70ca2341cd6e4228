"""The drawing side: OpenGL, Vulkan and imported memory."""
