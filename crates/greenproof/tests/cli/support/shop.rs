//! A project whose tests are shell scripts, for tests that are not about a runner.

use super::Project;

const CONFIG: &str = r#"harness = ["run.sh"]

[[suite]]
name = "unit"
command = "sh run.sh tests/*_test.sh"
select = "sh run.sh {files}"
tests = ["tests/*_test.sh"]
"#;

const RUNNER: &str = r#". ./cart.sh
n=0
check() { n=$((n + 1)); [ "$2" = "$3" ] || printf 'not '; echo "ok $n - $1"; }
for file; do . "./$file"; done
echo "1..$n"
"#;

impl Project {
    /// Set up without hooks and committed, with one passing test, and with US-0001 and its TC-0001 started.
    pub fn shop() -> Self {
        Self::new().into_shop()
    }

    /// The shop on the branch `work`, without a workspace. `prepare` adds to its first commit.
    pub fn shop_on_a_branch(prepare: impl FnOnce(&Self)) -> Self {
        let project = Self::new();
        project.write_shop();
        prepare(&project);
        project.commit("Open the shop");
        project.git(&["switch", "--quiet", "--create", "work"]);
        project
    }

    pub fn into_shop(self) -> Self {
        let project = self;
        project.write_shop();
        project.run(&["init", "--no-hooks"]).succeeds();
        project.commit("Open the shop");
        project.story(&["The discount is 10"]);
        project.run(&["spec", "start", "US-0001"]).succeeds();
        project
    }

    /// The code, its one test and the configuration, without a workspace.
    pub fn write_shop(&self) {
        self.write(".greenproof.toml", CONFIG);
        self.write("run.sh", RUNNER);
        self.write("cart.sh", "SHIPPING=5\nDISCOUNT=0\n");
        self.write("tests/shipping_test.sh", "check 'shipping costs 5' \"$SHIPPING\" 5\n");
    }

    pub fn write_discount_test(&self) {
        self.write(
            "tests/discount_test.sh",
            "check 'TC-0001 the discount is 10' \"$DISCOUNT\" 10\n",
        );
    }

    /// Writes US-0001's test and code, so that it passes once it is verified.
    pub fn finish_discount(&self) {
        self.write_discount_test();
        self.replace("cart.sh", "DISCOUNT=0", "DISCOUNT=10");
    }
}
