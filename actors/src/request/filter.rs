//! Which requests a window wants.

use memchr::memmem::Finder;

use crate::WindowSpec;

pub struct Filter {
    includes: Vec<Finder<'static>>,
    excludes: Vec<Finder<'static>>,
    methods: Vec<String>,
}

impl Filter {
    /// `None` if the window wants every request.
    pub fn of(spec: &WindowSpec) -> Option<Self> {
        let finders = |parts: &[String]| parts.iter().map(|part| Finder::new(part).into_owned()).collect::<Vec<_>>();
        let (includes, excludes) = (finders(&spec.url_includes), finders(&spec.url_excludes));
        let methods = spec.methods.clone();
        (includes.len() + excludes.len() + methods.len() > 0).then_some(Self { includes, excludes, methods })
    }

    #[inline]
    pub fn matches(&self, method: &str, url: &str) -> bool {
        let found = |finder: &Finder<'_>| finder.find(url.as_bytes()).is_some();
        (self.methods.is_empty() || self.methods.iter().any(|wanted| wanted.eq_ignore_ascii_case(method)))
            && (self.includes.is_empty() || self.includes.iter().any(found))
            && !self.excludes.iter().any(found)
    }
}
