//! Reads agents' logs: for each rule, did the model see it, and was it followed.
