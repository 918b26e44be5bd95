//! Carries out saved flows.
