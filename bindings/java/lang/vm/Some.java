package lang.vm;

/** The outer level of a nested option: {@code new Some(null)} differs from {@code null}. */
public record Some(Object value) { }
