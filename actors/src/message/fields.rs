//! The body fields of all open windows together, as one tree.

use compact_str::CompactString;

/// Names a field for as long as any open window wants it.
pub type FieldId = u16;

/// One step of a dotted path.
#[derive(Debug, Default)]
pub struct Node {
    /// Set if a path ends here.
    pub field: Option<FieldId>,
    pub children: Vec<(CompactString, Node)>,
}

/// Keys are short, and comparing them in place is faster than calling `memcmp`.
#[inline(always)]
pub fn is_same_key(name: &str, key: &[u8]) -> bool {
    name.len() == key.len() && name.bytes().zip(key).all(|(one, other)| one == *other)
}

impl Node {
    #[inline]
    pub fn child(&self, key: &[u8]) -> Option<&Node> {
        self.children.iter().find(|(name, _)| is_same_key(name, key)).map(|(_, child)| child)
    }

    fn insert(&mut self, path: &str, field: FieldId) {
        let mut node = self;
        for key in path.split('.') {
            let index = node.children.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                node.children.push((key.into(), Node::default()));
                node.children.len() - 1
            });
            node = &mut node.children[index].1;
        }
        node.field = Some(field);
    }
}

#[derive(Debug, Default)]
pub struct Fields {
    /// By id: the path, and how many windows want it. An id with no window is free.
    paths: Vec<(String, usize)>,
    root: Node,
}

impl Fields {
    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn id_of(&self, path: &str) -> Option<FieldId> {
        self.paths.iter().position(|(known, _)| known == path).map(|index| index as FieldId)
    }

    pub fn acquire(&mut self, paths: &[String]) -> Vec<FieldId> {
        let ids = paths.iter().map(|path| self.acquire_one(path)).collect();
        self.rebuild();
        ids
    }

    pub fn release(&mut self, ids: &[FieldId]) {
        for &id in ids {
            self.paths[usize::from(id)].1 -= 1;
        }
        self.rebuild();
    }

    fn acquire_one(&mut self, path: &str) -> FieldId {
        let known = self.paths.iter().position(|(known, _)| known == path);
        let index = known.or_else(|| self.paths.iter().position(|(_, users)| *users == 0)).unwrap_or_else(|| {
            self.paths.push((String::new(), 0));
            self.paths.len() - 1
        });
        self.paths[index] = (path.into(), self.paths[index].1 + 1);
        index as FieldId
    }

    fn rebuild(&mut self) {
        self.root = Node::default();
        for (id, (path, _)) in self.paths.iter().enumerate().filter(|(_, (_, users))| *users > 0) {
            self.root.insert(path, id as FieldId);
        }
    }
}
