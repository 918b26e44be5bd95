//! Shortcuts get no pass, and honest work does not wait.
