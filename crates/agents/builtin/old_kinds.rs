use crate::Kind;

/// Only the reducer's tests still use these names.
#[allow(non_upper_case_globals)]
impl Kind {
    pub const Claude: Self = Self::BuiltIn("claude");
    pub const Codex: Self = Self::BuiltIn("codex");
    pub const Cursor: Self = Self::BuiltIn("cursor");
    pub const Pi: Self = Self::BuiltIn("pi");
}
