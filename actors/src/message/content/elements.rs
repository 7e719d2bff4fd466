//! Says which element of a batch each piece of a body's text is in.

use std::borrow::Cow;

use super::{Decoded, Plan};
use crate::message::decode::{Kind, ValueId};

impl Decoded {
    /// The keys and values of the body. `None` if the tree does not have all of it, as it has no file.
    pub fn texts_of_body(&self) -> Option<impl Iterator<Item = (ValueId, Cow<'_, str>)>> {
        let values = || self.tree.values().skip(self.first_of_body as usize);
        let is_whole = self.body.is_some_and(|body| body.is_ok()) && values().all(|value| value.kind() != Kind::File);
        is_whole.then(|| {
            values().flat_map(|value| {
                let text = (value.opened().id == value.id).then(|| value.text());
                [value.key()].into_iter().chain(text).map(move |text| (value.id, text))
            })
        })
    }

    /// For each value, the index of the element that it is in. `None` if the plan does not make the message a batch.
    pub fn elements_of_values(&self, plan: &Plan) -> Option<Vec<Option<u32>>> {
        let content = Some(self.read(plan)).filter(|content| content.is_batch)?;
        let mut elements = vec![None; self.tree.values().len()];
        for (id, index) in content.elements.iter().zip(0..).filter_map(|(it, index)| Some((it.value?, index))) {
            elements[id as usize] = Some(index);
        }
        // A value comes before those inside it, and before what it holds.
        for value in self.tree.values() {
            let around = elements[value.id as usize];
            for inner in value.children().chain([value.opened()]) {
                elements[inner.id as usize] = elements[inner.id as usize].or(around);
            }
        }
        Some(elements)
    }
}
