//! Maven and Gradle: one suite a build, whatever its modules.

use super::repository::{Project, Repository, ancestors};
use super::{Found, Suite};

const BUILD_FILES: &[&str] =
    &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

const SUPPORT: &[&str] =
    &["**/src/test/resources/**", "**/src/test/**/*{Base,Fixtures,Helper,Support,Utils}.*"];

/// A module's failing test would otherwise skip the modules that depend on it.
const PAST_FAILURES: &str = " --batch-mode --fail-at-end -Dmaven.test.failure.ignore";
pub const REPORTING: &[&str] = &[PAST_FAILURES];

pub fn detect(repository: &Repository, found: &mut Found) {
    let modules = repository.folders_with(BUILD_FILES);
    let builds = modules.iter().filter(|dir| !ancestors(dir).any(|dir| modules.contains(dir)));
    for project in repository.projects(builds.copied()) {
        let is_maven =
            repository.has(project.dir, "pom.xml") && !repository.has(project.dir, "gradlew");
        let mut suite =
            if is_maven { maven(repository, &project) } else { gradle(repository, &project) };
        suite.tests = project.globs(&["**/src/test/**/*.{java,kt,groovy,scala}"]);
        suite.harness.extend(project.globs(SUPPORT));
        suite.has_tests =
            project.files.iter().flat_map(|file| ancestors(file)).any(|d| d.ends_with("src/test"));
        found.suites.push(suite);
    }
}

fn maven(repository: &Repository, project: &Project) -> Suite {
    let has = |path| repository.has(project.dir, path);
    let wrapped = has("mvnw") && has(".mvn/wrapper/maven-wrapper.properties");
    let program = if wrapped { "./mvnw" } else { "mvn" };
    let command = format!("{program} test{PAST_FAILURES}");
    // Most modules hold none of the selected classes. Surefire renamed the switch for that.
    let allow_none = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";
    Suite {
        select: format!("{command} {allow_none} -Dtest={{tests,}}"),
        command,
        reports: project.globs(&["**/target/surefire-reports/TEST-*.xml"]),
        harness: project.globs(&["**/pom.xml", ".mvn/**", "mvnw"]),
        ..Suite::new("maven", project)
    }
}

fn gradle(repository: &Repository, project: &Project) -> Suite {
    let has = |path| repository.has(project.dir, path);
    // Ignoring `*.jar` is common, and leaves a wrapper that cannot start in a checkout.
    let wrapped = has("gradlew") && has("gradle/wrapper/gradle-wrapper.jar");
    let program = if wrapped { "./gradlew" } else { "gradle" };
    // The build cache would restore old reports, and a daemon would outlive the run.
    let command = format!("{program} test --continue --no-build-cache --no-daemon");
    // Most subprojects hold none of the selected classes, and only a script can allow that.
    let allow_none =
        "allprojects { tasks.withType(Test) { filter.failOnNoMatchingTests = false } }";
    let script = r#""$GREENPROOF_REPORTS/.init.gradle""#;
    Suite {
        select: format!(
            r#"echo "{allow_none}" >{script} && {command} --init-script {script} $(printf " --tests %s" {{tests}})"#
        ),
        command,
        reports: project.globs(&["**/build/test-results/**/TEST-*.xml"]),
        harness: project.globs(&["**/*.gradle", "**/*.gradle.kts", "gradlew"]),
        ..Suite::new("gradle", project)
    }
}
