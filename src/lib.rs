//! Guards how DeepSeek Harness agents wait.
