mod matching;
mod trace;
