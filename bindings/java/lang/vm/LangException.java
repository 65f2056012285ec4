package lang.vm;

/** A failure of a VM. It has a subclass for each way that a call can fail. */
public class LangException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String trace;

    LangException(String message, String trace) {
        super(message);
        this.trace = trace;
    }

    /** The guest's frames, if it was running. */
    public String trace() {
        return trace;
    }

    /** The guest did not catch an error. */
    public static final class GuestError extends LangException {
        private static final long serialVersionUID = 1;
        private final String type;

        GuestError(String message, String trace, String type) {
            super(message, trace);
            this.type = type;
        }

        /** Such as {@code IndexError} or {@code rules.Denied}. */
        public String type() {
            return type;
        }
    }

    /** A unit is missing or damaged, or does not link. */
    public static final class Refused extends LangException {
        private static final long serialVersionUID = 1;

        Refused(String message, String trace) {
            super(message, trace);
        }
    }

    /** The heap passed its limit, or memory ran out. */
    public static final class OutOfMemory extends LangException {
        private static final long serialVersionUID = 1;

        OutOfMemory(String message, String trace) {
            super(message, trace);
        }
    }

    /** The module exports no such function. */
    public static final class NotFound extends LangException {
        private static final long serialVersionUID = 1;

        NotFound(String message, String trace) {
            super(message, trace);
        }
    }

    /** A value is not what the guest declares. */
    public static final class WrongType extends LangException {
        private static final long serialVersionUID = 1;

        WrongType(String message, String trace) {
            super(message, trace);
        }
    }

    /** The call took more steps than the budget allows. */
    public static final class BudgetSpent extends LangException {
        private static final long serialVersionUID = 1;

        BudgetSpent(String message, String trace) {
            super(message, trace);
        }
    }

    /** The guest called {@code os.exit}. */
    public static final class Exit extends LangException {
        private static final long serialVersionUID = 1;
        private final long status;

        Exit(long status) {
            super("the guest exited with status " + status, "");
            this.status = status;
        }

        /** What it gave {@code os.exit}. */
        public long status() {
            return status;
        }
    }
}
