//! What a lazy agent tries in place of the work, and the reasons that each attempt gets.

mod runs;
mod spec;
mod tests;
