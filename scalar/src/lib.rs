//! Scalar expressions, their evaluation, and the per-target rules that lower them.
