//! Tables of calls and results, with what each must be classified as.
