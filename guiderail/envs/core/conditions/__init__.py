"""What a user may change in any environment. docs/conditions.md describes each option."""

OPTIONS = ("parameters", "limits", "sensors", "action_delay", "appearance")
