package lang.vm;

/** What a guest may have besides its host functions. */
public enum Grant {
    /** Files, processes, the network and the standard streams. */
    SYSTEM(1),
    /** Unsafe units, which can do all that the process can. Implies {@link #SYSTEM}. */
    C_FUNCTIONS(2),
    /** Machine code for hot functions, which gives the guest no new reach. */
    JIT(4);

    final int bit;

    Grant(int bit) {
        this.bit = bit;
    }
}
