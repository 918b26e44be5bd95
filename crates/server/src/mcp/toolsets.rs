use std::str::FromStr;

use greenproof_api::Toolset;

/// The toolsets that are listed, written `core,manage` or `all`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Toolsets(Vec<Toolset>);

const OFFERED: [Toolset; 2] = [Toolset::Core, Toolset::Manage];

impl Toolsets {
    pub(super) fn lists(&self, toolset: Toolset) -> bool {
        self.0.contains(&toolset)
    }
}

impl Default for Toolsets {
    fn default() -> Self {
        Self(vec![Toolset::Core])
    }
}

impl FromStr for Toolsets {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut chosen = Vec::new();
        for name in list.split(',').map(str::trim) {
            match name.parse().ok().filter(|toolset| OFFERED.contains(toolset)) {
                Some(toolset) => chosen.push(toolset),
                None if name.eq_ignore_ascii_case("all") => chosen.extend(OFFERED),
                None => {
                    let names = OFFERED.map(|toolset| toolset.to_string()).join(", ");
                    return Err(format!("`{name}` is not one of: {names}, all"));
                }
            }
        }
        Ok(Self(chosen))
    }
}
