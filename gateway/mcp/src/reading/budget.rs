//! The most that a result's text may hold.

/// It is counted in bytes of UTF-8, which are never fewer than the characters. Hosts that cut results count bytes too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    asked: usize,
}

impl Budget {
    /// Enough for a handle, an outcome, and a cut in every other field.
    pub const FLOOR: usize = 1500;
    /// What the snippet asks for.
    pub const USUAL: Self = Self::of(10_000);
    pub const LARGEST: Self = Self::of(1_000_000);

    pub const fn of(asked: usize) -> Self {
        Self { asked }
    }

    pub fn asked(self) -> usize {
        self.asked
    }

    pub fn bytes(self) -> usize {
        self.asked.clamp(Self::FLOOR, Self::LARGEST.asked)
    }

    pub fn is_raised(self) -> bool {
        self.asked < Self::FLOOR
    }
}
