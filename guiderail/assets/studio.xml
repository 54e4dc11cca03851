<!-- The room that every scene stands in. The camera takes its key light from the first light. -->
<mujoco model="studio">
  <worldbody>
    <light name="key" pos="1.5 -1.7 3.4" dir="-1.15 1.7 -3.2" cutoff="22"/>
    <geom name="floor" type="plane" size="0 0 0.25" rgba="0.56 0.62 0.7 1" contype="0"/>
  </worldbody>
</mujoco>
