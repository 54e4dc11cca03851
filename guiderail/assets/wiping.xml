<!-- What the wiping scenes share. Each adds a geom "table", twelve "dirt" and the cameras. -->
<mujoco model="wiping">
  <include file="studio.xml"/>
  <include file="panda.xml"/>

  <size memory="1M"/>
  <option timestep="0.01" integrator="implicitfast" cone="elliptic">
    <flag island="disable"/>
  </option>

  <default>
    <default class="visual">
      <geom contype="0" conaffinity="0"/>
    </default>
  </default>

  <contact>
    <!--
      solimp: stiffness grows from zero with depth; under the default a sliding contact chatters.
      solreffriction: MuJoCo lifts a sliding contact in proportion to the damping of its friction.
      This halves the lift, and still gives the full Coulomb friction from 3 cm/s.
    -->
    <pair name="wiping" geom1="tool/sponge" geom2="table" solref="0.02 1" solimp="0 0.95 0.005"
          solreffriction="0.04 1"/>
  </contact>

  <sensor>
    <contact name="touch" geom1="table" geom2="tool/sponge" data="force normal" reduce="maxforce"/>
    <distance name="elbow_gap" geom1="elbow" geom2="table" cutoff="0.2"/>
    <distance name="forearm_gap" geom1="forearm" geom2="table" cutoff="0.2"/>
    <distance name="wrist_gap" geom1="wrist" geom2="table" cutoff="0.2"/>
    <distance name="hand_gap" geom1="hand" geom2="table" cutoff="0.2"/>
  </sensor>
</mujoco>
